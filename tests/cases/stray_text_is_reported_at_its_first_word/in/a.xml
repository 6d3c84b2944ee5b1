<r>
<b/>


  stray
<b/>
</r>
