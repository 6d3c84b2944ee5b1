<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog"><uri name="https://example.org/base.rng" uri="modules/base.rng"/></catalog>
