<r>

  stray
<b/>
</r>
