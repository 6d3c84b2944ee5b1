sources: {rows: rows.csv}
template: |
  <Digests xmlns:g="urn:xmlgate">
    <Digest g:each="$rows" of="{text}" by="{algorithm}">
      <Picked>{hash(text, algorithm)}</Picked>
      <Rest g:if="algorithm = 'md5' or algorithm = 'blake3'">
        <Default>{hash(text)}</Default>
        <Lower>{lower-case(hash(text, 'sha-256'))}</Lower>
        <Base64>{xs:base64Binary(hash(text, 'SHA-256'))}</Base64>
        <Uuid>{uuid(text)}</Uuid>
        <OfHost>{uuid(text, '6ba7b810-9dad-11d1-80b4-00c04fd430c8')}</OfHost>
      </Rest>
    </Digest>
  </Digests>
