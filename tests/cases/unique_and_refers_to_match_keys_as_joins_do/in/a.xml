<r>
<a id="Köln"/>
<a id="Köln "/>
<a id="B" ref=" Köln"/>
</r>
