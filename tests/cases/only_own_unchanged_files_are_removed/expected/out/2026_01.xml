<?xml version="1.0" encoding="UTF-8"?>
<P id="2026_01">1</P>
