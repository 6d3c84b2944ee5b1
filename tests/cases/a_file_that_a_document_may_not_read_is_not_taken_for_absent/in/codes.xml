<cs><c>1</c></cs>
