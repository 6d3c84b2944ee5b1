<Rows/>
