<Pay><Amt>1</Amt></Pay>
