<Ps>
<G><P id="P1">1</P><P id="P2">-2</P></G>
<G><P id="P3">3</P><P id="P4">4</P></G>
</Ps>
