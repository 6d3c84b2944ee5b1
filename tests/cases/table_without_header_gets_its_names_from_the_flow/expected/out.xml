<?xml version="1.0" encoding="UTF-8"?>
<All>
  <R id="007" name="Anna">1.5</R>
  <R id="008" name="Berg; Olaf">2</R>
</All>
