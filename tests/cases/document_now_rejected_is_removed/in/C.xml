<other/>
