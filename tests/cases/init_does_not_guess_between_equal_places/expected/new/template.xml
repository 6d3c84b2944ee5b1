<employee xmlns:g="urn:xmlgate" g:each="$staff">
  <first_name>{First_Name}</first_name>  <!-- string -->
  <!-- optional: home, work -->
</employee>
