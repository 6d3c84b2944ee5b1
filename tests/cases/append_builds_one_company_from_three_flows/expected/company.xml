<?xml version="1.0" encoding="UTF-8"?>
<company>
  <depts>
    <dept dept_no="10" dept_name="Purchasing">
      <printers>
        <printer name="buy-laser"/>
      </printers>
    </dept>
    <dept dept_no="20" dept_name="Workshop">
      <printers>
        <printer name="shop-plotter"/>
        <printer name="shop-labels"/>
      </printers>
    </dept>
  </depts>
</company>
