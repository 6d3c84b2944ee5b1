<?xml version="1.0" encoding="UTF-8"?>
<recipes>
  <recipe name="Pancakes">
    <ingredients>
      <ingredient>flour</ingredient>
      <ingredient>milk</ingredient>
      <ingredient>eggs</ingredient>
    </ingredients>
    <allergens>
      <allergen>gluten</allergen>
      <allergen>milk</allergen>
      <allergen>egg</allergen>
    </allergens>
  </recipe>
  <recipe name="Tomato soup">
    <ingredients>
      <ingredient>tomatoes</ingredient>
      <ingredient>onion</ingredient>
    </ingredients>
  </recipe>
  <recipe name="Pesto">
    <ingredients>
      <ingredient>basil</ingredient>
      <ingredient>walnuts</ingredient>
      <ingredient>cheese</ingredient>
      <ingredient>oil</ingredient>
    </ingredients>
    <allergens>
      <allergen>nuts</allergen>
      <allergen>milk</allergen>
    </allergens>
  </recipe>
</recipes>
