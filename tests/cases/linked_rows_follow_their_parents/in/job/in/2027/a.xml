<Orders>
  <Order no="1" status="new"><Lines><Line sku="a"><Part n="1"><Part n="2"/></Part></Line></Lines><Part n="3"/></Order>
  <Order no="2" status="draft"><Line sku="b"><Part n="4"/></Line></Order>
  <Order no="3" status="new"><Buyer>Ann</Buyer><Buyer>Bo</Buyer><Line sku="c"><Part n="5"/></Line></Order>
</Orders>
