<?xml version="1.0" encoding="UTF-8"?>
<Cities>
  <City name="Köln" zip="50667">
    <Invoice no="A1">
      <Line>space</Line>
    </Invoice>
    <Invoice no=" B2">
      <Line>no-break space</Line>
    </Invoice>
  </City>
</Cities>
