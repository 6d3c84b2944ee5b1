<?xml version="1.0" encoding="UTF-8"?>
<P id="edited">1</P>

