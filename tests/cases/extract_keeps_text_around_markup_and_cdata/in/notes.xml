<notes>
  <note no="1"><body>Pump <em>two</em> runs dry</body></note>
  <!-- <note no="70"><body>withdrawn</body></note> -->
  <note no="2"><body><![CDATA[typed </note><note no="71"> & quit]]></body></note>
  <note no="3"><body>56<!-- gap -->78 &amp; <![CDATA[x]]]]><![CDATA[>y]]></body></note>
  <noteCount>3</noteCount>
</notes>
