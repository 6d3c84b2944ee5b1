<p:Address country="&country;">{city}</p:Address>
