<feed xmlns="urn:example:feed">
  <title>Untitled</title>
  <link>http://example.org/</link>
</feed>
