# Two columns that each hold several values. Each becomes its own list, not every pair of the two.
sources:
  recipes: recipes.csv
template: |
  <recipes xmlns:g="urn:xmlgate">
    <recipe g:each="$recipes" name="{name}">
      <ingredients>
        <ingredient g:each="tokenize(ingredients, ',\s*')">{.}</ingredient>
      </ingredients>
      <allergens>
        <allergen g:each="tokenize(allergens, '\|')">{.}</allergen>
      </allergens>
    </recipe>
  </recipes>
xsd: ../../schemas/recipes.xsd
output:
  valid: out/recipes.xml
