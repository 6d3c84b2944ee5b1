<b><o no="1"><l>nail</l></o><o no="2"><l>nut</l></o></b>
