<n>ten</n>
