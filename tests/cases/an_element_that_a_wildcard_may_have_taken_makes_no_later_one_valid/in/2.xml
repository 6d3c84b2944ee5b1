<Pay><Amt Ccy="EUR">1</Amt></Pay>
