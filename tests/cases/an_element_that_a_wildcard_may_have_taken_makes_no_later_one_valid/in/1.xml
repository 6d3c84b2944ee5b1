<Ext><Amt Ccy="E">1</Amt><Amt>1</Amt></Ext>
