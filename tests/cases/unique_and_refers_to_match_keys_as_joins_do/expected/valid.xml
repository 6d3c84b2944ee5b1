<r>
<a id="Köln"/>
<a id="B" ref=" Köln"/>
</r>
