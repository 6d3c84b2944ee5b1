 and {id + 1} 
