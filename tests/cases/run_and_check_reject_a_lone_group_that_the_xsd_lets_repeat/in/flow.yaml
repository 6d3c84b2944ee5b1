sources: {groups: groups.csv, rows: {file: rows.csv, parent: groups, key: g}}
template: |
  <B xmlns:g="urn:xmlgate"><G g:each="$groups" g="{g}" total="{t}"><R g:each="$rows" id="{id}" n="{n}"/></G></B>
record: /B/G/R
