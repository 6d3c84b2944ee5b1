<?xml version="1.0" encoding="UTF-8"?>
<rejects>
  <!-- batch.xml:3: Payment fails the assertion not(Fee) or Fee lt Amount: the fee must be less than the amount -->
  <Payment by="cash"><Amount>9</Amount><Fee>10</Fee></Payment>
</rejects>
