<pay xmlns:g="urn:xmlgate">
  <row g:each="$pay">
    <id>{id}</id>
    <amount>{amount}</amount>
    <due>{due}</due>
    <sent>{sent}</sent>
  </row>
</pay>
