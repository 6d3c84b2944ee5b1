<?xml version="1.0" encoding="UTF-8"?>
<company>
  <depts>
    <dept dept_no="10" dept_name="Purchasing">
      <printers>
        <printer name="buy-laser"/>
      </printers>
      <emps>
        <emp emp_no="88" name="Wanda"/>
      </emps>
    </dept>
    <dept dept_no="20" dept_name="Workshop">
      <printers>
        <printer name="shop-plotter"/>
        <printer name="shop-labels"/>
      </printers>
      <emps>
        <emp emp_no="417" name="Yusuf"/>
        <emp emp_no="391" name="Edith"/>
      </emps>
    </dept>
  </depts>
</company>
