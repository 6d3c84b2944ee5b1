<?xml version="1.0"?>
<!DOCTYPE A>
<A/>
