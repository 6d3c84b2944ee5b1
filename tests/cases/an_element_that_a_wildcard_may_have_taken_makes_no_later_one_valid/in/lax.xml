<r>
<o><Amt Ccy="E"/><Amt/></o>
<o><Amt Ccy="E"/></o>
<o><Amt/></o>
</r>
