<?xml version="1.0" encoding="UTF-8"?>
<Payment id="P1" run="1"/>
