<b><o no="1"><l>bolt</l></o></b>
