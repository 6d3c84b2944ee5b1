sources: {rows: rows.csv}
template: |
  <?note <![CDATA[ ?>
  <Notes xmlns:g="urn:xmlgate">
    <Head g:cdata="true">€ &lt;all&gt;</Head>
    <Note g:each="$rows" id="{id}"><Text g:cdata="true">{text}</Text><Plain>{text}</Plain></Note>
  </Notes>
max-rejects: 1
output: {encoding: US-ASCII, append: true}
