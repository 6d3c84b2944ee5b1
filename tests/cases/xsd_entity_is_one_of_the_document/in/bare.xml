<Pictures><Picture>logo</Picture></Pictures>
