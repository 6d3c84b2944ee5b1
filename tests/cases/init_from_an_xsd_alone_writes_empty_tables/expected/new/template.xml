<d:drawing xmlns:d="urn:example:draw"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xmlns:g="urn:xmlgate"
    g:each="$drawing">
  <title>{title}</title>  <!-- string -->
  <!-- a choice of draft, final -->
  <draft g:if="false()"/>  <!-- TODO say when -->
  <fill xsi:type="d:Solid" colour="{fill_colour}"/>  <!-- @colour: hexBinary -->
  <!-- a choice of d:group*, d:circle* -->
  <d:group g:each="$group">  <!-- 1 or more -->
    <label>{label}</label>  <!-- optional, string -->
    <!-- a choice of d:group, d:circle -->
    <d:circle>
      <label>{circle_label}</label>  <!-- optional, string -->
      <radius>{circle_radius}</radius>  <!-- decimal -->
    </d:circle>
  </d:group>
  <d:circle g:each="$circle">  <!-- 1 or more -->
    <label>{label}</label>  <!-- optional, string -->
    <radius>{radius}</radius>  <!-- decimal -->
  </d:circle>
</d:drawing>
