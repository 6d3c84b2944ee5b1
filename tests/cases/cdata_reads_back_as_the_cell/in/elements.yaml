sources: {rows: rows.csv}
template: |
  <Notes xmlns:g="urn:xmlgate">
    <Head g:cdata="true">€ &lt;all&gt;</Head>
    <Note g:each="$rows" g:cdata="true"><Text g:cdata="true">{text}</Text><Plain>{text}</Plain></Note>
  </Notes>
