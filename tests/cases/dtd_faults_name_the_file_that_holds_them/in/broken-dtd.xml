<!DOCTYPE r SYSTEM "broken.dtd">
<r/>
