<?xml version="1.0" encoding="UTF-8"?>
<Statements xmlns="urn:example:statement:1">
  <Statement id="2027-041">
    <Account currency="EUR">DE89370400440532013000</Account>
    <Opening>1200.00</Opening>
    <Entry ref="000871">
      <Booked>2027-02-26</Booked><Side>CREDIT</Side><Amount>845.10</Amount>
      <Party>Halden Rope &amp; Sail</Party>
      <Text>Invoice 2027-0112,</Text>
      <Text>less 2% discount</Text>
    </Entry>
    <Entry ref="000872">
      <Booked>2027-02-26</Booked><Side>DEBIT</Side><Amount>4.90</Amount>
      <Text>Account fee</Text>
    </Entry>
    <Closing>2040.20</Closing>
  </Statement>
  <Statement id="2027-042">
    <Account currency="EUR">DE89370400440532013000</Account>
    <Opening>2040.20</Opening>
    <Entry ref="000874">
      <Booked>2027-02-27</Booked><Side>DEBIT</Side><Amount>950.00</Amount>
      <Party>Quiet Holdings</Party>
      <Text>Rent for March</Text>
    </Entry>
    <Closing>1150.20</Closing>
  </Statement>
</Statements>
