<Error>token expired</Error>
