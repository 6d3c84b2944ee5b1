<Pays count="0"><PayHeader day="1"/><Errors/></Pays>
