<Docs/>
