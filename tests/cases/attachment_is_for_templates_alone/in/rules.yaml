rules:
- assert: exists(file-base64(.))
