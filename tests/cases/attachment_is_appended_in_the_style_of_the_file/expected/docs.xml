<Docs>
	<Box no="1">
		<Doc/>
		<Doc>
			<File>JVBERiBhCg==</File>
		</Doc>
	</Box>
	<Box no="2">
		<Doc>
			<File>JVBERiBiCg==</File>
		</Doc>
		<Doc>
			<File>JVBERiBhCg==</File>
		</Doc>
	</Box>
	<Box no="3">
		<Doc>
			<File>JVBERiBiCg==</File>
		</Doc>
		<Doc>
			<File>JVBERiBhCg==</File>
		</Doc>
	</Box>
</Docs>
