<Docs>
	<Box no="1">
		<Doc/>
	</Box>
	<Box no="2"/>
</Docs>
