<Other/>
