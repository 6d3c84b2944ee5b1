<A/>

<Code>abc</Code>
