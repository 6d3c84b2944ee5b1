<Return xmlns:g="urn:xmlgate">
  <R10 g:each="$staff">  <!-- 1 or more -->
    <F01>{Family_name}</F01>  <!-- Family name | string -->
    <F02>{Date_of_birth}</F02>  <!-- The date of birth of the employee. | date -->
    <F03>{Gross_wage}</F03>  <!-- Gross wage | decimal -->
    <F04>{Tax_withheld}</F04>  <!-- Tax withheld | decimal -->
  </R10>
</Return>
