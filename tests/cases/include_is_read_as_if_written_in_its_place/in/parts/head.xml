<!-- Several elements. -->
<Count>{count($orders)}</Count>
<Free xmlns="">in no namespace</Free>
<p:Own xmlns:p="urn:other"/>
