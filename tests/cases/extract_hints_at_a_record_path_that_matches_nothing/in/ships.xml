<fleet xmlns="urn:example:fleet" xmlns:x="urn:example:extra" xmlns:i="http://www.w3.org/2001/XMLSchema-instance">
  <ship id="011">
    <radio>OXA1</radio><radio>OXA2</radio>
    <hand>Ada</hand><hand job="cook">Bo</hand><hand>Cy</hand>
    <x:port>not this one</x:port><port>Skagen</port><dues>70.50</dues>
  </ship>
  <ship id="012"><hand>Di</hand><dues>8.00</dues></ship>
  <f:ship xmlns:f="urn:example:fleet" id="013"><f:port/><f:dues i:nil="true"/></f:ship>
</fleet>
