<?xml version="1.0" encoding="UTF-8"?>
<company>
  <department id="010" name="Purchasing">
    <employees>
      <employee id="0088" name="Wanda Sikora"/>
    </employees>
    <printers>
      <printer>buy-laser</printer>
      <printer>buy-colour</printer>
    </printers>
  </department>
  <department id="020" name="Workshop">
    <employees>
      <employee id="0391" name="Edith Calloway"/>
      <employee id="0417" name="Yusuf Demir"/>
    </employees>
    <printers>
      <printer>shop-plotter</printer>
      <printer>shop-labels</printer>
      <printer>shop-laser</printer>
    </printers>
  </department>
  <department id="030" name="Archive">
    <employees>
      <employee id="0502" name="Bo Nyberg"/>
    </employees>
  </department>
</company>
