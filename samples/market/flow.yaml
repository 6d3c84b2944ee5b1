# Two unrelated tables under one parent: a loop for each, side by side.
params: {town: Eastmere}
sources:
  stalls: stalls.csv
  shows: shows.csv
template: |
  <m:market xmlns:m="urn:example:market:1" xmlns:g="urn:xmlgate" town="{$town}">
    <m:stall g:each="$stalls" pitch="{Pitch}">
      <m:name>{Name}</m:name>
      <m:hours>{Hours_of_Operation}</m:hours>
    </m:stall>
    <m:show g:each="$shows">
      <m:title>{Title}</m:title>
      <m:starts>{Starts}</m:starts>
    </m:show>
  </m:market>
xsd: ../../schemas/market.xsd
output:
  valid: out/market.xml
